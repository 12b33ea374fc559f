//! The workbench: one page, and the few requests behind it. It puts the same requests as the commands.
//!
//! It listens on loopback only, answers only its own page, and never opens a path that a request names.

mod form;
mod jobs;
mod messages;
mod settings;
mod views;
mod wording;

use std::convert::Infallible;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use include_dir::{Dir, include_dir};
use tokio_stream::StreamExt;

use crate::error::{Error, Result};
use jobs::Jobs;
use messages::Message;
use settings::Own;

const MAX_REQUEST_BYTES: usize = 8 << 20;
const POLICY: &str =
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/web/page");

pub struct Workbench {
    listener: TcpListener,
    shared: Arc<Shared>,
}

struct Shared {
    port: u16,
    own: Own,
    jobs: Arc<Jobs>,
}

impl Workbench {
    /// Port 0 takes a free one. `target` and `rules` are the user's own files, which are read now and never again.
    pub fn bind(port: u16, target: Option<&str>, rules: &[String]) -> Result<Workbench> {
        let own = Own::read(target, rules)?;
        let cannot_listen = |cause| Error::failed(format_args!("cannot listen on port {port}"), cause);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(cannot_listen)?;
        let port = listener.local_addr().map_err(cannot_listen)?.port();
        Ok(Workbench { listener, shared: Arc::new(Shared { port, own, jobs: Arc::default() }) })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/", self.shared.port)
    }

    pub fn serve(self) -> Result<()> {
        let routes = Router::new()
            .route("/api/work", post(work))
            .route(
                "/api/status",
                get(|State(shared): State<Arc<Shared>>| async move {
                    Json(serde_json::json!({ "running": shared.jobs.running() }))
                }),
            )
            .fallback(get(file))
            .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
            .layer(middleware::from_fn_with_state(Arc::clone(&self.shared), guard))
            .with_state(self.shared);
        let serve = async {
            self.listener.set_nonblocking(true)?;
            let listener =
                axum::serve::ListenerExt::tap_io(tokio::net::TcpListener::from_std(self.listener)?, |stream| {
                    drop(stream.set_nodelay(true))
                });
            axum::serve(listener, routes).await
        };
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(|cause| Error::failed("the workbench stopped", cause))
    }
}

/// Another site's page can reach loopback too, directly or by rebinding its own name; its requests carry that name.
async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let is_own = |value: &HeaderValue, scheme: &str| {
        let (text, port) = (value.to_str().unwrap_or_default(), shared.port);
        ["127.0.0.1", "localhost"]
            .iter()
            .any(|host| text == format!("{scheme}{host}:{port}") || port == 80 && text == format!("{scheme}{host}"))
    };
    let headers = request.headers();
    if !headers.get(header::HOST).is_some_and(|host| is_own(host, ""))
        || headers.get(header::ORIGIN).is_some_and(|origin| !is_own(origin, "http://"))
    {
        return (StatusCode::FORBIDDEN, "The workbench answers only its own page.\n").into_response();
    }
    let safety = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (safety, next.run(request).await).into_response()
}

async fn file(request: Request) -> Response {
    let name =
        Some(request.uri().path().trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or("index.html");
    let text = if name == "report.css" {
        Some(crate::report::STYLE)
    } else {
        PAGE.get_file(name).and_then(|file| file.contents_utf8())
    };
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        _ => "text/html",
    };
    text.map_or(StatusCode::NOT_FOUND.into_response(), |text| {
        ([(header::CONTENT_TYPE, format!("{kind}; charset=utf-8"))], text).into_response()
    })
}

/// Answers with one line of JSON for each result, as it comes.
async fn work(State(shared): State<Arc<Shared>>, Json(message): Json<Message>) -> Response {
    let jobs = Arc::clone(&shared.jobs);
    match jobs.start(message.channel.clone(), move |progress, send| message.reply(&shared.own, progress, send)) {
        Some(lines) => {
            ([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines.map(Ok::<_, Infallible>)))
                .into_response()
        }
        None => (StatusCode::TOO_MANY_REQUESTS, "Too much work is under way.\n").into_response(),
    }
}
