//! The Model Context Protocol, and nothing else: stores are the router's business.

mod guide;
mod handler;
mod prompts;

use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::router::Router;
use handler::Handler;

/// Serves one client on standard input and output, until it hangs up.
pub async fn serve_stdio(router: Router) -> Result<(), Box<dyn std::error::Error>> {
    match Handler(Arc::new(router)).serve(rmcp::transport::stdio()).await {
        Ok(service) => service.waiting().await.map(drop).map_err(Into::into),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
