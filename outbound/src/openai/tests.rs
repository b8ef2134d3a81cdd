//! The client against a stand-in server that gives scripted answers.

use std::io::{Read, Write};
use std::net::TcpListener;

use super::*;

const PAUSES: [Duration; 2] = [Duration::from_millis(1); 2];

/// Makes one call to a server that gives these statuses and bodies in turn.
fn call(answers: &[(&str, &str)]) -> Result<u32, CallError> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1/embeddings", listener.local_addr().unwrap());
    let response = |(head, body): &(&str, &str)| {
        format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
    };
    let responses: Vec<String> = answers.iter().map(response).collect();
    std::thread::spawn(move || {
        for (response, stream) in responses.iter().zip(listener.incoming()) {
            let (mut stream, mut request, mut buffer) = (stream.unwrap(), Vec::new(), [0; 1024]);
            while !request.ends_with(b"null") {
                let count = stream.read(&mut buffer).unwrap();
                request.extend(&buffer[..count]);
            }
            assert!(request.starts_with(b"POST /v1/embeddings "));
            stream.write_all(response.as_bytes()).unwrap();
        }
    });
    let mut route = OpenAiRoute::new(&url, "embeddings", Some("secret")).unwrap();
    route.agent = model_client().max_redirects(0).proxy(None).build().new_agent();
    route.post(&Value::Null, Limits { timeout: Duration::from_secs(30), most_answer_bytes: 8, retry_pauses: &PAUSES })
}

#[test]
fn only_a_busy_server_is_tried_again() {
    let busy = |status| Err(CallError::Busy { status, retry_after: Duration::ZERO });
    assert_eq!(call(&[("429 Busy\r\nretry-after: 3600", ""), ("503 Busy", ""), ("200 OK", "7")]), Ok(7));
    assert_eq!(call(&[("500 Down", ""); 3]), busy(500));
    assert_eq!(call(&[("401 No", "")]), busy(401));
    assert_eq!(call(&[("413 No", "")]), Err(CallError::Rejected(413)));
}

#[test]
fn an_answer_is_bounded_and_never_quoted() {
    assert_eq!(call(&[("200 OK", "\"text\"")]), Err(CallError::Garbled));
    assert_eq!(call(&[("200 OK", "7               ")]), Err(CallError::Garbled));
}

#[test]
fn retry_after_is_seconds_or_a_date() {
    let distant = httpdate::fmt_http_date(SystemTime::now() + 9 * LONGEST_RETRY_AFTER);
    assert_eq!(retry_after("120"), Some(Duration::from_secs(120)));
    assert_eq!(retry_after(&distant), Some(LONGEST_RETRY_AFTER));
    assert_eq!((retry_after("Fri, 31 Dec 1999 23:59:59 GMT"), retry_after("soon")), (None, None));
}
