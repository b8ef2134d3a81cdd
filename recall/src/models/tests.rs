//! A tiny random model, run against a plain reading of the BERT paper and fetched from a stand-in for the hub.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use rand::prelude::*;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;
use tempfile::TempDir;

use super::bert::Bert;
use super::checkpoint::Checkpoint;
use super::*;

const WIDTH: usize = 32;
const HEADS: usize = 2;
const VOCABULARY: [&str; 7] = ["[UNK]", "[CLS]", "[SEP]", "the", "pump", "is", "late"];

type Weights = BTreeMap<String, Vec<f32>>;
type Rows = Vec<Vec<f32>>;

fn write_model(folder: &Path) -> Weights {
    let (mut rng, mut weights) = (StdRng::seed_from_u64(3), Weights::new());
    let mut add = |name: String, size: usize, centre: f32| {
        weights.insert(name, (0..size).map(|_| centre + rng.random_range(-0.3..0.3)).collect());
    };
    for (table, rows) in [("word", VOCABULARY.len()), ("position", 16), ("token_type", 2)] {
        add(format!("embeddings.{table}_embeddings.weight"), rows * WIDTH, 0.0);
    }
    for name in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        add(format!("{name}.LayerNorm.weight"), WIDTH, 1.0);
        add(format!("{name}.LayerNorm.bias"), WIDTH, 0.0);
    }
    let square = ["self.query", "self.key", "self.value", "output.dense"]
        .map(|name| (format!("attention.{name}"), WIDTH, WIDTH));
    for (name, outputs, inputs) in
        square.into_iter().chain([("intermediate.dense".into(), 64, WIDTH), ("output.dense".into(), WIDTH, 64)])
    {
        add(format!("encoder.layer.0.{name}.weight"), outputs * inputs, 0.0);
        add(format!("encoder.layer.0.{name}.bias"), outputs, 0.0);
    }
    let bytes: Vec<(&String, Vec<u8>)> =
        weights.iter().map(|(name, it)| (name, it.iter().flat_map(|v| v.to_le_bytes()).collect())).collect();
    let tensors =
        bytes.iter().map(|(name, bytes)| (name, TensorView::new(Dtype::F32, vec![bytes.len() / 4], bytes).unwrap()));
    fs::write(folder.join(hub::WEIGHTS), safetensors::serialize(tensors, None).unwrap()).unwrap();

    let config = json!({ "model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "num_hidden_layers": 1,
        "num_attention_heads": HEADS, "max_position_embeddings": 16, "layer_norm_eps": 1e-12 });
    fs::write(folder.join(hub::CONFIG), config.to_string()).unwrap();
    let tokenizer = json!({ "version": "1.0", "added_tokens": [], "pre_tokenizer": { "type": "BertPreTokenizer" },
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2] },
        "model": { "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": BTreeMap::from_iter(VOCABULARY.into_iter().zip(0..)) } });
    fs::write(folder.join(hub::TOKENIZER), tokenizer.to_string()).unwrap();
    weights
}

/// One layer in 32-bit floats, on (token, segment) pairs.
fn reference(weights: &Weights, tokens: &[(usize, usize)]) -> Rows {
    let linear = |rows: &Rows, name: &str| -> Rows {
        let [weight, bias] = ["weight", "bias"].map(|part| &weights[&format!("encoder.layer.0.{name}.{part}")]);
        rows.iter().map(|row| weight.chunks(row.len()).zip(bias).map(|(w, b)| dot(w, row) + b).collect()).collect()
    };
    let add_and_normalize = |one: &Rows, other: &Rows, name: &str| -> Rows {
        let [weight, bias] = ["weight", "bias"].map(|part| &weights[&format!("{name}.LayerNorm.{part}")]);
        let normalize = |(one, other): (&Vec<f32>, &Vec<f32>)| {
            let sum: Vec<f32> = one.iter().zip(other).map(|(a, b)| a + b).collect();
            let mean = sum.iter().sum::<f32>() / WIDTH as f32;
            let deviation = (dot(&sum, &sum) / WIDTH as f32 - mean * mean).sqrt();
            (0..WIDTH).map(|n| (sum[n] - mean) / deviation * weight[n] + bias[n]).collect()
        };
        one.iter().zip(other).map(normalize).collect()
    };
    let row = |table: &str, at: usize| {
        weights[&format!("embeddings.{table}_embeddings.weight")][at * WIDTH..][..WIDTH].to_vec()
    };
    let words = tokens.iter().map(|&(token, _)| row("word", token)).collect();
    let place =
        |(at, &(_, segment))| row("position", at).iter().zip(row("token_type", segment)).map(|(a, b)| a + b).collect();
    let input = add_and_normalize(&words, &tokens.iter().enumerate().map(place).collect(), "embeddings");

    let [queries, keys, values] =
        ["query", "key", "value"].map(|part| linear(&input, &format!("attention.self.{part}")));
    let attend = |query: &Vec<f32>, n: usize| {
        let size = WIDTH / HEADS;
        let head = n / size * size..(n / size + 1) * size;
        let shares: Vec<f32> = keys
            .iter()
            .map(|key| (dot(&query[head.clone()], &key[head.clone()]) / (size as f32).sqrt()).exp())
            .collect();
        shares.iter().zip(&values).map(|(share, value)| share * value[n]).sum::<f32>() / shares.iter().sum::<f32>()
    };
    let attended = queries.iter().map(|query| (0..WIDTH).map(|n| attend(query, n)).collect()).collect();
    let states =
        add_and_normalize(&linear(&attended, "attention.output.dense"), &input, "encoder.layer.0.attention.output");
    let gelu = |x: &f32| 0.5 * x * (1.0 + (0.797_885 * (x + 0.044_715 * x.powi(3))).tanh());
    let widened = linear(&states, "intermediate.dense").iter().map(|row| row.iter().map(gelu).collect()).collect();
    add_and_normalize(&linear(&widened, "output.dense"), &states, "encoder.layer.0.output")
}

#[test]
fn the_quantized_network_agrees_with_plain_arithmetic() {
    let folder = TempDir::new().unwrap();
    let weights = write_model(folder.path());
    let bert = Bert::load(folder.path(), &Checkpoint::read(folder.path()).unwrap(), 256).unwrap();
    let states = bert.states(("the pump", "is late")).unwrap();
    let expected = reference(&weights, &[(1, 0), (3, 0), (4, 0), (2, 0), (5, 1), (6, 1), (2, 1)]).concat();
    assert_eq!(states.len(), expected.len());
    assert!(dot(&states, &expected) / (dot(&states, &states) * dot(&expected, &expected)).sqrt() > 0.998);
    assert_eq!(bert.states("pump ".repeat(100).as_str()).unwrap().len(), 16 * WIDTH, "a long text is cut");
}

#[test]
fn a_folder_that_is_no_model_is_refused_with_the_reason() {
    let folder = TempDir::new().unwrap();
    let failure = || Embedder::load(folder.path()).err().unwrap().to_string();
    assert!(failure().contains(hub::WEIGHTS));
    write_model(folder.path());
    fs::write(folder.path().join(hub::CONFIG), r#"{"model_type": "mpnet"}"#).unwrap();
    assert!(failure().contains("mpnet"));
}

/// Serves `folder` as the repository `acme/tiny` at the commit `abc123`. The first copy of the weights is cut short.
fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, mut has_failed) = (format!("http://{}", listener.local_addr().unwrap()), false);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines: Vec<String> =
                BufReader::new(&stream).lines().map_while(|line| line.ok().filter(|it| !it.is_empty())).collect();
            let path = lines[0].split(' ').nth(1).unwrap();
            let file = ["abc123/", "main/"]
                .iter()
                .find_map(|commit| path.strip_prefix("/acme/tiny/resolve/")?.strip_prefix(commit));
            let bytes = file.and_then(|file| fs::read(folder.join(file)).ok());
            let (status, mut bytes) = bytes.map_or((404, Vec::new()), |bytes| (200, bytes));
            let head = format!(
                "HTTP/1.1 {status} -\r\nConnection: close\r\nX-Repo-Commit: abc123\r\nContent-Length: {}\r\n\r\n",
                bytes.len()
            );
            if lines[0].starts_with("HEAD") || (file == Some(hub::WEIGHTS) && !std::mem::replace(&mut has_failed, true))
            {
                bytes.clear();
            }
            stream.write_all(&[head.into_bytes(), bytes].concat()).ok();
        }
    });
    url
}

#[test]
fn a_model_is_downloaded_whole_into_the_standard_cache() {
    let (origin, cache) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    write_model(origin.path());
    let hub = Hub { cache: cache.path().into(), endpoint: Some(serve(origin.path().into())), token: None };
    let download = |hub: &Hub, name| hub.download(name, &|_, _| true).map_err(|error| error.to_string());

    assert!(
        download(&hub, "acme/tiny").is_err() && hub.find("acme/tiny").is_none(),
        "a broken transfer leaves nothing"
    );
    let folder = download(&hub, "acme/tiny").unwrap();
    assert_eq!(folder, cache.path().join("models--acme--tiny/snapshots/abc123"));
    assert_eq!(Embedder::load(&folder).unwrap().dimensions, WIDTH);
    assert!(download(&hub, "acme/absent").unwrap_err().contains("404"));
    assert!(download(&hub, "../up").unwrap_err().contains("neither a folder nor"));

    let offline = Hub { endpoint: None, ..hub };
    assert_eq!(offline.find("acme/tiny"), Some(folder));
    assert!(download(&offline, "acme/other").unwrap_err().contains("HF_HUB_OFFLINE"));
}

#[test]
fn an_english_model_does_not_read_other_scripts() {
    assert!(Script::Latin.reads("The café in 上海 opens at noon"));
    for text in ["Acme 的交货期改为 3 天。", "Цена выросла", "12345 !"] {
        assert!(!Script::Latin.reads(text), "{text}");
    }
    assert!(Script::Any.reads("交货期"));
}
