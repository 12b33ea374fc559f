//! The workbench's server, without a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::harness::{Desk, assert_has};

struct Server {
    child: Child,
    host: String,
}

impl Server {
    fn start(desk: &Desk, words: &str) -> Server {
        let mut child = desk
            .command(&format!("serve --no-open {words}"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let address = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        assert!(address.starts_with("http://127.0.0.1:"));
        Server { child, host: address["http://".len()..].trim_end_matches('/').into() }
    }

    fn status(&self, request: &str) -> String {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        // The server may answer, and close, before it has read all of a request that is too large.
        stream.write_all(request.replace("HOST", &self.host).as_bytes()).ok();
        let mut start = [0; 12];
        stream.read_exact(&mut start).unwrap();
        String::from_utf8_lossy(&start[9..]).into()
    }

    fn ask(
        &self,
        channel: &str,
        settings: Value,
        view: Value,
    ) -> Result<impl Iterator<Item = Value> + use<>, ureq::Error> {
        let body = json!({ "channel": channel, "settings": settings, "view": view }).to_string();
        let response =
            ureq::post(format!("http://{}/api/work", self.host)).content_type("application/json").send(body)?;
        Ok(BufReader::new(response.into_body().into_reader())
            .lines()
            .map(|line| serde_json::from_str(&line.unwrap()).unwrap()))
    }

    fn last(&self, settings: Value, kind: &str) -> String {
        self.ask("test", settings, json!({ "kind": kind })).unwrap().last().unwrap().to_string()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[test]
fn it_answers_only_its_own_page() {
    let server = Server::start(&Desk::new(), "");
    assert_eq!(server.status("GET / HTTP/1.1\r\nHost: HOST\r\n\r\n"), "200");
    assert_eq!(server.status("GET / HTTP/1.1\r\nHost: other.example\r\n\r\n"), "403");
    assert_eq!(server.status("POST /api/work HTTP/1.1\r\nHost: HOST\r\nOrigin: http://other.example\r\n\r\n"), "403");
    assert_eq!(server.status("GET /../Cargo.toml HTTP/1.1\r\nHost: HOST\r\n\r\n"), "404");
    let large = format!(
        "POST /api/work HTTP/1.1\r\nHost: HOST\r\nContent-Type: application/json\r\nContent-Length: 8400000\r\n\r\n{}",
        " ".repeat(8_400_000)
    );
    assert_eq!(server.status(&large), "413");
}

#[test]
fn it_never_opens_a_path_that_a_request_names() {
    let desk = Desk::new()
        .with("secret.rules", "rule secret_rule = 1")
        .with("secret.toml", "title = 'Secret title'\nrules = ['core']\n[[plan]]\ndo = 'adventure'");
    let server = Server::start(&desk, "");
    let (rules, scenario) =
        (desk.path("secret.rules").display().to_string().replace('\\', "/"), desk.path("secret.toml"));
    for settings in [
        json!({ "target": scenario }),
        json!({ "target": "secret.toml" }),
        json!({ "target": rules }),
        json!({ "books": { "my_rules": format!("use \"{rules}\"") } }),
    ] {
        assert_has(&server.last(settings, "run"), &["error", "there is no rulebook"]);
    }
}

#[test]
fn a_users_rulebook_gets_a_form() {
    let desk = Desk::new();
    desk.ok("new runes.rules");
    let server = Server::start(&desk, "runes.rules");
    assert_has(
        &server.last(json!({}), "form"),
        &["\"target\":\"runes.forge\"", "runes.rework_cost", "What it is made of.", "starmetal"],
    );
    assert_has(
        &server.last(json!({ "careers": "100" }), "run"),
        &["downtime run runes.forge --rules runes.rules --careers 100"],
    );
}

#[test]
fn a_newer_request_cancels_the_older_and_the_work_is_bounded() {
    let server = Server::start(&Desk::new(), "");
    let long = |channel: &str| server.ask(channel, json!({ "careers": "100M" }), json!({ "kind": "run" }));
    let mut older = long("one").unwrap();
    assert_eq!(older.next().unwrap()["done"], false);
    let newer = long("one").unwrap();
    assert!(older.all(|line| line["done"] == false));
    let others: Vec<_> = (0..40).map(|channel| long(&channel.to_string())).collect();
    assert_eq!(others.iter().filter(|other| matches!(other, Err(ureq::Error::StatusCode(429)))).count(), 9);
    drop((newer, others));
}
