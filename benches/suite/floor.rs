//! The floor: an rmcp server, set up as rmcp's manual has it, whose one tool returns a result that
//! it holds ready. It is this very program, started with other arguments.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

const FLAG: &str = "--floor";

/// A server that answers every call with `result`. It takes `--http` as sparqlmux does.
pub fn command(folder: &Path, result: &Value) -> Command {
    answering(FLAG, folder, result)
}

/// This program, with a flag that makes it a server and a file that holds its one result.
pub fn answering(flag: &str, folder: &Path, result: &Value) -> Command {
    let file = tempfile::Builder::new().disable_cleanup(true).tempfile_in(folder).unwrap();
    std::fs::write(&file, result.to_string()).unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg(flag).arg(file.path());
    command
}

#[derive(Clone)]
struct Floor(Arc<CallToolResult>);

impl ServerHandler for Floor {
    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        Ok(CallToolResult::clone(&self.0).into())
    }
}

pub fn serve_if_asked() -> bool {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (file, address) = match &arguments[..] {
        [flag, file, rest @ ..] if flag == FLAG => (file, rest.last()),
        _ => return false,
    };
    let result = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let floor = Floor(Arc::new(CallToolResult::structured(result)));
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        match address {
            Some(address) => serve_http(floor, address).await,
            None => drop(floor.serve(rmcp::transport::stdio()).await.unwrap().waiting().await),
        }
    });
    true
}

async fn serve_http(floor: Floor, address: &str) {
    let settings = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let service = StreamableHttpService::new(
        move || Ok(floor.clone()),
        Arc::new(NeverSessionManager::default()),
        settings,
    );
    let listener = tokio::net::TcpListener::bind(address).await.unwrap();
    while let Ok((stream, _)) = listener.accept().await {
        let service = service.clone();
        let answer = service_fn(move |request| {
            let service = service.clone();
            async move { Ok::<_, std::convert::Infallible>(service.handle(request).await) }
        });
        stream.set_nodelay(true).unwrap();
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), answer));
    }
}
