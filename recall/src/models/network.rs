//! Builds the layers of a BERT model as an ONNX graph with 8-bit weights, straight from its published checkpoint.
//!
//! Most small embedders and cross-encoders are published as safetensors only. Quantizing on load lets one engine run
//! them all, several times faster than their 32-bit weights.

use rten_gemm::GemmExecutor;
use rten_onnx::onnx::{
    AttributeProto, AttributeType, DataType, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorProto,
    ValueInfoProto,
};

use super::checkpoint::{Checkpoint, Config};
use crate::error::{Error, Result};

const INPUT: &str = "embeddings";

/// The first operator set with `Gelu`.
const OPERATOR_SET: i64 = 20;

/// A model that maps summed embeddings, `[tokens, width]`, to the last layer's states of the same shape.
pub fn build(checkpoint: &Checkpoint, config: &Config) -> Result<rten::Model> {
    // Without VNNI instructions, a sum of two full 8-bit products overflows; 7-bit weights cannot.
    let largest_weight = if GemmExecutor::<u8, i8, i32>::default().may_saturate() { 63.0 } else { 127.0 };
    let mut network = Network { checkpoint, config, largest_weight, graph: GraphProto::default() };
    let mut states = network.normalize(INPUT, "embeddings.LayerNorm")?;
    for layer in 0..config.num_hidden_layers {
        states = network.layer(&states, &format!("encoder.layer.{layer}"))?;
    }
    let named = |name: &str| vec![ValueInfoProto { name: Some(name.to_owned()), ..Default::default() }];
    let model = ModelProto {
        ir_version: Some(9),
        opset_import: vec![OperatorSetIdProto { domain: Some(String::new()), version: Some(OPERATOR_SET) }],
        graph: Some(GraphProto { input: named(INPUT), output: named(&states), ..network.graph }),
        ..Default::default()
    };
    let bytes = model.write_buf().map_err(Error::model("building the network"))?;
    rten::ModelOptions::with_all_ops().prepack_weights(true).load(bytes).map_err(Error::model("loading the network"))
}

struct Network<'a> {
    checkpoint: &'a Checkpoint,
    config: &'a Config,
    largest_weight: f32,
    graph: GraphProto,
}

impl Network<'_> {
    fn layer(&mut self, input: &str, name: &str) -> Result<String> {
        let attended = self.attention(input, &format!("{name}.attention.self"))?;
        let states = self.output(&attended, input, &format!("{name}.attention.output"))?;
        let quantized = self.quantize(&states);
        let widened = self.linear(&quantized, &format!("{name}.intermediate.dense"))?;
        let activated = self.apply("Gelu", &[&widened], None);
        self.output(&activated, &states, &format!("{name}.output"))
    }

    fn attention(&mut self, input: &str, name: &str) -> Result<String> {
        let (width, heads) = (self.config.hidden_size as i64, self.config.num_attention_heads as i64);
        let quantized = self.quantize(input);
        let mut by_head = |part: &str, order: [i64; 3]| -> Result<String> {
            let projected = self.linear(&quantized, &format!("{name}.{part}"))?;
            let split = self.reshape(&projected, &[-1, heads, width / heads]);
            Ok(self.transpose(&split, order))
        };
        let (query, key, value) =
            (by_head("query", [1, 0, 2])?, by_head("key", [1, 2, 0])?, by_head("value", [1, 0, 2])?);
        let products = self.apply("MatMul", &[&query, &key], None);
        let scale = self.constant(DataType::FLOAT, &[], ((width / heads) as f32).sqrt().recip().to_le_bytes().into());
        let scores = self.apply("Mul", &[&products, &scale], None);
        let shares = self.apply("Softmax", &[&scores], None);
        let mixed = self.apply("MatMul", &[&shares, &value], None);
        let by_token = self.transpose(&mixed, [1, 0, 2]);
        Ok(self.reshape(&by_token, &[-1, width]))
    }

    fn output(&mut self, input: &str, residual: &str, name: &str) -> Result<String> {
        let quantized = self.quantize(input);
        let projected = self.linear(&quantized, &format!("{name}.dense"))?;
        let sum = self.apply("Add", &[&projected, residual], None);
        self.normalize(&sum, &format!("{name}.LayerNorm"))
    }

    fn normalize(&mut self, input: &str, name: &str) -> Result<String> {
        let weight = self.floats(&self.checkpoint.floats(&format!("{name}.weight"))?);
        let bias = self.floats(&self.checkpoint.floats(&format!("{name}.bias"))?);
        let epsilon =
            AttributeProto { f: Some(self.config.layer_norm_eps), ..attribute("epsilon", AttributeType::FLOAT) };
        Ok(self.apply("LayerNormalization", &[input, &weight, &bias], Some(epsilon)))
    }

    /// The 8-bit values of `input`, their scale and their zero point.
    fn quantize(&mut self, input: &str) -> [String; 3] {
        let values = self.apply("DynamicQuantizeLinear", &[input], None);
        let outputs = [values.clone(), format!("{values}.scale"), format!("{values}.zero")];
        if let Some(node) = self.graph.node.last_mut() {
            node.output = outputs.to_vec();
        }
        outputs
    }

    /// A dense layer, with one scale for each output's weights.
    fn linear(&mut self, [values, scale, zero]: &[String; 3], name: &str) -> Result<String> {
        let bias = self.checkpoint.floats(&format!("{name}.bias"))?;
        let weights = self.checkpoint.floats(&format!("{name}.weight"))?;
        let (outputs, inputs) = (bias.len(), weights.len() / bias.len());
        let mut transposed = vec![0; inputs * outputs];
        let mut scales = Vec::with_capacity(outputs);
        for (output, row) in weights.chunks_exact(inputs.max(1)).take(outputs).enumerate() {
            let step = row.iter().fold(f32::MIN_POSITIVE, |most, weight| most.max(weight.abs())) / self.largest_weight;
            for (cell, weight) in transposed.iter_mut().skip(output).step_by(outputs).zip(row) {
                *cell = (weight / step + 0.5f32.copysign(*weight)) as i8 as u8;
            }
            scales.push(step);
        }
        let weights = self.constant(DataType::INT8, &[inputs as i64, outputs as i64], transposed);
        let weight_zero = self.constant(DataType::INT8, &[], vec![0]);
        let (scales, bias) = (self.floats(&scales), self.floats(&bias));
        let product = self.apply("MatMulInteger", &[values, &weights, zero, &weight_zero], None);
        let to_float = AttributeProto { i: Some(DataType::FLOAT.0.into()), ..attribute("to", AttributeType::INT) };
        let product = self.apply("Cast", &[&product], Some(to_float));
        let scales = self.apply("Mul", &[scale, &scales], None);
        let scaled = self.apply("Mul", &[&product, &scales], None);
        Ok(self.apply("Add", &[&scaled, &bias], None))
    }

    fn reshape(&mut self, input: &str, shape: &[i64]) -> String {
        let bytes = shape.iter().flat_map(|size| size.to_le_bytes()).collect();
        let shape = self.constant(DataType::INT64, &[shape.len() as i64], bytes);
        self.apply("Reshape", &[input, &shape], None)
    }

    fn transpose(&mut self, input: &str, order: [i64; 3]) -> String {
        let order = AttributeProto { ints: order.into(), ..attribute("perm", AttributeType::INTS) };
        self.apply("Transpose", &[input], Some(order))
    }

    fn floats(&mut self, values: &[f32]) -> String {
        self.constant(
            DataType::FLOAT,
            &[values.len() as i64],
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        )
    }

    fn constant(&mut self, data_type: DataType, shape: &[i64], bytes: Vec<u8>) -> String {
        let name = format!("constant{}", self.graph.initializer.len());
        self.graph.initializer.push(TensorProto {
            name: Some(name.clone()),
            dims: shape.into(),
            data_type: Some(data_type),
            raw_data: Some(bytes.into()),
            ..Default::default()
        });
        name
    }

    fn apply(&mut self, operator: &str, inputs: &[&str], attribute: Option<AttributeProto>) -> String {
        let name = format!("{operator}{}", self.graph.node.len());
        self.graph.node.push(NodeProto {
            op_type: Some(operator.to_owned()),
            input: inputs.iter().map(|&input| input.to_owned()).collect(),
            output: vec![name.clone()],
            attribute: attribute.into_iter().collect(),
            ..Default::default()
        });
        name
    }
}

fn attribute(name: &str, kind: AttributeType) -> AttributeProto {
    AttributeProto { name: Some(name.to_owned()), r#type: Some(kind), ..Default::default() }
}
