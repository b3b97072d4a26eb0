//! Tests the HTTP interface of `pozzolan serve` as a script sees it: predictions, tables, parameters, and the
//! requests that it must refuse. The requests are written as plain text, so that they can be malformed.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value as Json, json};

use crate::lab::Lab;
use crate::running::{Gate, Running, eventually};
use crate::sheet::{Sheet, assert_close};

/// A server that runs in a lab, on a free port.
pub struct Served {
    pub running: Running,
    /// This holds the address and the port, as in `127.0.0.1:8080`.
    host: String,
    token: String,
}

impl Served {
    fn start(lab: &Lab, command: &str) -> Self {
        let running = Running::start(lab, &format!("{command} --port 0 --json"));
        let serving = running.until("serving").events("serving").remove(0);
        let url = serving["url"].as_str().unwrap().replace("http://", "");
        let (host, query) = url.split_once('/').unwrap();
        Self { running, host: host.into(), token: query.replace("?token=", "") }
    }

    /// Starts `serve`, and returns once its first run is over.
    pub fn after_a_run(lab: &Lab) -> Self {
        let served = Self::start(lab, "serve");
        served.running.next_run();
        served
    }

    /// Sends a request, and returns the whole reply. The last headers are added to `head` here.
    fn reply(&self, head: &str, body: &str) -> String {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let mut reply = Vec::new();
        write!(stream, "{head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        // The server may reset the connection after a refusal. What it sent before that still counts.
        stream.read_to_end(&mut reply).ok();
        String::from_utf8_lossy(&reply).into_owned()
    }

    /// Sends a request, and returns the status and the body of the reply.
    fn exchange(&self, head: &str, body: &str) -> (u16, String) {
        let reply = self.reply(head, body);
        // A reply starts like `HTTP/1.1 200 OK`, and an empty line ends its headers.
        let status = reply[9..12].parse().unwrap();
        let (_, reply_body) = reply.split_once("\r\n\r\n").unwrap();
        (status, reply_body.into())
    }

    /// Returns the first lines of a request that has the token.
    fn head(&self, method: &str, address: &str) -> String {
        format!("{method} {address} HTTP/1.1\r\nHost: {}\r\nAuthorization: Bearer {}", self.host, self.token)
    }

    pub fn get(&self, address: &str) -> (u16, String) {
        self.exchange(&self.head("GET", address), "")
    }

    pub fn post(&self, address: &str, body: &str) -> (u16, String) {
        self.exchange(&format!("{}\r\nContent-Type: application/json", self.head("POST", address)), body)
    }
}

/// Asserts that a request succeeded, and returns its JSON.
#[track_caller]
pub fn parsed((status, body): (u16, String)) -> Json {
    assert_eq!(status, 200, "{body}");
    serde_json::from_str(&body).unwrap()
}

/// Asserts that a reply has the expected status, and that its body names the cause.
#[track_caller]
pub fn refused((status, body): (u16, String), expected: u16, cause: &str) {
    assert_eq!(status, expected, "{status}: {body}");
    assert!(body.contains(cause), "{status}: {body}");
}

/// The values in the page's form, by the names of their fields.
type Inputs = serde_json::Map<String, Json>;

/// Posts the form to `/api/{action}`.
fn submit(served: &Served, action: &str, inputs: &Inputs) -> (u16, String) {
    served.post(&format!("/api/{action}"), &json!({ "inputs": inputs }).to_string())
}

fn numbers_in(inputs: &Inputs) -> Vec<f64> {
    inputs.values().map(|value| value.as_f64().unwrap()).collect()
}

/// One server serves all these checks, since it must first run the whole mix-design study.
#[test]
fn predictions_equal_the_commands_and_come_with_shares_neighbours_and_warnings() {
    let lab = Lab::quick_mix_design();
    let served = Served::after_a_run(&lab);
    let fields = parsed(served.get("/api/form"))["fields"].as_array().unwrap().clone();
    // The study's tests have from 102 to 540 kg/m3 of cement.
    assert_eq!(fields[0]["name"], json!("cement"));
    assert_eq!(fields[0]["range"], json!([102.0, 540.0]));
    let mut example = Inputs::new();
    for field in &fields {
        example.insert(field["name"].as_str().unwrap().into(), field["example"].clone());
    }

    assert_example_is_its_own_nearest_test(&served, &example);
    assert_prediction_equals_the_commands(&lab, &served, example.clone());
    assert_bad_inputs_are_flagged_or_refused(&served, example);
    assert_batch_sheet_follows_the_front(&lab, &served);
}

fn assert_example_is_its_own_nearest_test(served: &Served, example: &Inputs) {
    // A test's row has its seven materials and its age, and then its strength.
    const INPUT_COUNT: usize = 8;
    let nearest = parsed(submit(served, "nearest", example));
    let nearest_inputs = &nearest["rows"][0].as_array().unwrap()[..INPUT_COUNT];
    let nearest_values: Vec<f64> = nearest_inputs.iter().map(|cell| cell.as_f64().unwrap()).collect();
    assert_eq!(nearest_values, numbers_in(example));
    assert_eq!(nearest["columns"][INPUT_COUNT]["name"], "strength");
}

fn assert_prediction_equals_the_commands(lab: &Lab, served: &Served, mut inputs: Inputs) {
    inputs["cement"] = json!(301.5);
    let heading = inputs.keys().cloned().collect::<Vec<_>>().join(",");
    let row = numbers_in(&inputs).iter().map(f64::to_string).collect::<Vec<_>>().join(",");
    lab.write("one.csv", format!("{heading}\n{row}\n"));
    let expected = Sheet::parse(&lab.call("predict results/strength.model.parquet one.csv").succeeds().out);

    // The form also takes a decimal comma.
    inputs["cement"] = json!("301,5");
    let prediction = parsed(submit(served, "predict", &inputs));
    let strength = &prediction["models"][0]["outputs"][0];
    let found = ["value", "lower", "upper"].map(|key| strength[key].as_f64().unwrap());
    assert_eq!(found[..], expected.matrix(&["strength", "strength_lower", "strength_upper"])[0]);
    assert_eq!(prediction["models"][1]["outputs"][0]["name"], "co2");

    // The SHAP values and their base add up to the prediction.
    let shares = parsed(submit(served, "explain", &inputs))["values"].as_array().unwrap().clone();
    let base = shares[0]["base"].as_f64().unwrap();
    let sum: f64 = shares.iter().map(|share| share["shap"].as_f64().unwrap()).sum();
    assert_close(&[sum + base], &found[..1], 1e-9);
}

fn assert_bad_inputs_are_flagged_or_refused(served: &Served, mut inputs: Inputs) {
    inputs["cement"] = json!(900);
    let model = &parsed(submit(served, "predict", &inputs))["models"][0];
    assert_eq!(model["outside"], json!(true));
    assert_eq!(model["beyond"], json!(["cement"]));

    inputs["age"] = json!(0);
    assert_eq!(parsed(submit(served, "predict", &inputs))["models"][0]["outputs"][0]["value"], Json::Null);
    refused(submit(served, "explain", &inputs), 400, "no prediction to explain");

    inputs["cement"] = json!("much");
    refused(submit(served, "predict", &inputs), 400, "`cement`: `much` is not a number");
    inputs.shift_remove("cement");
    refused(submit(served, "predict", &inputs), 400, "a value is needed for `cement`");
}

fn assert_batch_sheet_follows_the_front(lab: &Lab, served: &Served) {
    // A request with the hash of another table comes from a page that shows an old front.
    refused(served.get("/api/batch?output=front&row=1&litres=1&hash=0"), 409, "has changed");

    // 12.5 litres are 1/80 of a cubic metre.
    let batch = Sheet::parse(&served.get("/api/batch?output=front&row=1&litres=12,5").1);
    let cement = batch.texts("ingredient").iter().position(|name| *name == "cement").unwrap();
    let weighed: f64 = batch.texts("weigh")[cement].parse().unwrap();
    assert_close(&[weighed], &[lab.sheet("results/front.csv").numbers("cement")[1] / 80.0], 1e-3);
    assert!(!batch.texts("ingredient").contains(&"co2"));
    let with_unit = served.get("/api/batch?output=front&row=1&litres=0,0125+m3");
    assert_eq!(with_unit, served.get("/api/batch?output=front&row=1&litres=12.5"));
    refused(served.get("/api/batch?output=front&row=1&litres=0"), 400, "litres");
    refused(served.get("/api/batch?output=front&row=1&litres=1&ingredients=co2"), 400, "does not ask for");
}

#[test]
fn a_table_is_paged_and_sorted_as_a_whole_while_another_node_is_at_work() {
    let gate = Gate::new();
    let lab = Lab::with(&format!(
        "nodes:
  data: {{ uses: table.read, with: {{ path: '*.csv' }} }}
  slow: {{ uses: test.step, in: {{ data: data }}, with: {{ {} }} }}",
        gate.setting()
    ))
    .with_plugin();
    lab.write("a.csv", "load,note\n5,=1+1\n,b\n9,c\n");
    lab.write("b.csv", "load,note\n7,d\n");
    let served = Served::start(&lab, "watch --serve");
    gate.arrivals(1);
    let state = parsed(served.get("/api/state"));
    assert_eq!([&state["nodes"][0]["state"], &state["nodes"][1]["state"]], ["ran", "running"]);

    // From the greatest load down, the rows of both files are 2, 3, 0 and the empty 1. The page skips one.
    let page = parsed(served.get("/api/table?output=data&sort=load&descending=true&start=1&limit=5"));
    assert_eq!(page["total"], json!(4));
    assert_eq!(page["positions"], json!([3, 0, 1]));
    // The apostrophe keeps a spreadsheet from running the cell as a formula.
    assert!(served.get("/api/download?output=data").1.contains("'=1+1"));
    refused(served.get("/api/table?output=slow"), 404, "no result `slow`");
    gate.open();
    eventually("the run ends", || parsed(served.get("/api/state"))["running"] == false);
    assert_eq!(parsed(served.get("/api/history")).as_array().unwrap().len(), 1);
}

/// The page may change a number or pick among nodes. It may not change `data` or `part`, which decide what
/// file is read, or `formula`, which is free text.
const PARAMS: &str = "
params: { data: a.csv, part: 1, factor: 2, formula: load, learner: learn.linear, size: small, seed: 1 }
seed: $seed
nodes:
  data: { uses: table.read, with: { path: [$data, 'part$part.csv'] } }
  more:
    uses: table.derive
    in: { data: data }
    with: { columns: { a: $factor * load * $part, b: $formula } }
  set: { uses: model.dataset, in: { data: more }, with: { target: a, features: load } }
  trees_small: { uses: learn.forest, with: { trees: 2 } }
  trees_large: { uses: learn.forest, with: { trees: 4 } }
  model: { uses: model.fit, in: { data: set, learner: [$learner, trees_$size] } }
outputs: [more, model]";

/// Returns a lab with the pipeline `PARAMS`, and a file `secret.csv` that no request may reach.
fn with_params() -> Lab {
    let lab = Lab::with(PARAMS);
    lab.write("a.csv", "load\n1\n2\n3\n4\n5\n");
    lab.write("part1.csv", "load\n6\n");
    lab.write("secret.csv", "load\n777\n");
    lab
}

#[test]
fn only_harmless_parameters_can_be_changed_and_the_file_stays() {
    let lab = with_params();
    let served = Served::after_a_run(&lab);
    let before = lab.read("pipeline.yaml");
    for change in [
        json!({ "data": "secret.csv" }),
        json!({ "part": 2 }),
        json!({ "formula": "1" }),
        json!({ "factor": 3, "data": "b" }),
    ] {
        refused(served.post("/api/params", &change.to_string()), 400, "cannot be changed from the page");
    }
    refused(served.post("/api/params", r#"{"learner": "table.read"}"#), 400, "must be one of");
    refused(served.post("/api/params", r#"{"factor": "load"}"#), 400, "is not a number");
    let state = parsed(served.get("/api/state"));
    assert_eq!(state["set"], json!([]));
    // The sixth parameter is `size`, whose choices follow from the nodes `trees_small` and `trees_large`.
    assert_eq!(state["params"][5]["options"], json!(["small", "large"]));

    let state = parsed(served.post("/api/params", r#"{"factor": "2,5", "size": "large"}"#));
    assert_eq!(state["set"], json!(["factor=2.5", "size=large"]));
    assert_eq!(served.running.next_run().node("data")["state"], "cached");
    // The second row has a load of 2, which the new factor makes 5.
    assert_eq!(lab.sheet("results/more.csv").numbers("a")[1], 5.0);
    assert_eq!(lab.read("pipeline.yaml"), before);

    // Once `factor` is part of a path it is no longer harmless, so the page's value for it is dropped.
    lab.write("part2.csv", "load\n7\n");
    lab.edit("pipeline.yaml", "part$part", "part$factor");
    assert_eq!(served.running.next_run().events("done")[0]["ok"], true);
    assert_eq!(parsed(served.get("/api/state"))["set"], json!(["size=large"]));
}

#[test]
fn strangers_and_malformed_requests_are_refused() {
    let lab = with_params();
    let served = Served::after_a_run(&lab);
    assert!(served.host.starts_with("127.0.0.1:"));
    let request = served.head("GET", "/api/state");

    // Another web site must not reach the server through the user's browser.
    refused(served.exchange("GET /api/state HTTP/1.1\r\nHost: localhost.example.org", ""), 403, "host name");
    for origin in ["http://example.org", "http://127.0.0.1:1", "null"] {
        refused(served.exchange(&format!("{request}\r\nOrigin: {origin}"), ""), 403, "another origin");
    }
    assert_eq!(served.exchange(&format!("{request}\r\nOrigin: http://{}", served.host), "").0, 200);
    for address in [
        // Only results are served, and never the files beside them.
        "/secret.csv",
        "/../secret.csv",
        "/api/download?output=../secret.csv",
        "/api/picture?output=data&row=99&column=load",
    ] {
        refused(served.get(address), 404, "error");
    }

    // Each of these requests is malformed, or too large.
    refused(served.get("/api/table?output=data&limit=99999999"), 400, "up to 10000");
    refused(served.get("/api/table?output=data&start=-1"), 400, "`start` cannot be `-1`");
    refused(served.get("/api/params"), 405, "POST is for");
    refused(served.post("/api/predict", "{"), 400, "not the JSON");
    refused(
        served.post("/api/predict", &format!(r#"{{"inputs": {{"load": {}"#, "[".repeat(100_000))),
        400,
        "recursion limit",
    );
    refused(served.post("/api/predict", &" ".repeat(2 * 1024 * 1024)), 413, "up to 1 MB");
    refused(
        served.exchange(&request.replace("GET /api/state", "POST /api/params"), "{}"),
        415,
        "application/json",
    );
    assert_eq!(served.exchange("nonsense", "").0, 400);

    // Every reply has the content security policy, whether it is a success or a refusal.
    for head in [&request, &served.head("GET", "/a/b/c"), "GET / HTTP/1.1\r\nHost: localhost"] {
        assert!(served.reply(head, "").contains("content-security-policy: default-src 'none'"), "{head}");
    }

    // A port that is taken, or is given without `--serve`, is refused too.
    let (_, port) = served.host.split_once(':').unwrap();
    lab.call(&format!("serve --port {port}")).exits(1).says("choose another --port");
    lab.call("watch --port 0").exits(2).says("--serve");
}

#[test]
fn the_page_needs_its_own_token_on_loopback_too_and_no_file_has_it() {
    let lab = with_params();
    let served = Served::after_a_run(&lab);
    let other = Served::after_a_run(&lab);
    let head =
        |address: &str, header: &str| format!("GET {address} HTTP/1.1\r\nHost: {}\r\n{header}", served.host);
    let get = |address: &str, header: &str| served.exchange(&head(address, header), "");

    // Nothing is served without a token, or with that of another server.
    for address in ["/", "/api/state", "/report.html", "/main.js", &format!("/?token={}", other.token)] {
        refused(get(address, "Accept: */*"), 401, "a token is needed");
    }
    refused(get("/", "Accept: text/html,*/*"), 401, "<p>Open the whole address");
    refused(get("/api/state", &format!("Authorization: Bearer {}", other.token)), 401, "a token is needed");

    // A browser that brings the token gets a cookie, and is sent on to a long path that the cookie is
    // limited to. Browsers share cookies between ports, so the path keeps it from other local servers.
    let welcome = served.reply(&head(&format!("/?token={}", served.token), "Accept: text/html"), "");
    let header = |name: &str| welcome.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    let path = header("location: ");
    let (cookie, attributes) = header("set-cookie: ").split_once("; ").unwrap();
    assert!(path.len() > 20);
    assert!(!path.contains(&served.token));
    assert_eq!(attributes, format!("HttpOnly; SameSite=Lax; Path={path}"));
    assert_eq!(get(&format!("{path}api/state"), &format!("Cookie: a=b; {cookie}")).0, 200);
    refused(get(&format!("{path}api/state"), "Cookie: a=b"), 401, "a token is needed");

    // The token is written to no file in the study's folder.
    for file in crate::crashes::files_below(lab.path("")) {
        let content = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        assert!(!content.contains(&served.token), "{}", file.display());
    }
}
