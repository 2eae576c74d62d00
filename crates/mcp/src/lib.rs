//! Towpath's MCP server. Only Towpath uses this crate, and any of it may change.
//!
//! Each tool is one call of the facade, with the requests and answers in [`towpath::recall`].

mod tools;

use std::io;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::Mutex;
use towpath::Towpath;

use tools::TOOLS;

/// No real request is a hundredth of this.
const MAX_REQUEST_BYTES: usize = 256 << 10;

const INSTRUCTIONS: &str = "Towpath remembers the coding-agent sessions of this project, from every harness on this machine. \
Before you change code whose purpose is unclear, call `who` with PATH:LINE, then `read_session` from the turn that it gives.";

/// Why the server ended before its input did.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    /// The system refused a resource.
    #[error("cannot serve: {0}")]
    Io(#[from] io::Error),
    /// The other end does not speak MCP.
    #[error("no MCP session was begun: {0}")]
    Handshake(#[from] Box<ServerInitializeError>),
}

type Open = dyn Fn() -> Result<Towpath, towpath::Error> + Send + Sync;

struct Server {
    open: Arc<Open>,
    /// Each call uses every core, so running several at once would only multiply the memory.
    turn: Mutex<()>,
}

/// Serves standard input and output until the input ends. `open` is called for each request, so that the
/// settings and git are read as they are then.
pub fn serve(
    open: impl Fn() -> Result<Towpath, towpath::Error> + Send + Sync + 'static,
) -> Result<(), ServeError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let outcome = runtime.block_on(async {
        let (input, output) = rmcp::transport::stdio();
        let transport =
            AsyncRwTransport::new_server(input, output).with_max_line_length(MAX_REQUEST_BYTES);
        match (Server { open: Arc::new(open), turn: Mutex::new(()) }).serve(transport).await {
            Ok(running) => Ok(running.waiting().await.map(drop).map_err(io::Error::other)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Box::new(error).into()),
        }
    });
    // A thread may still be waiting for input.
    runtime.shutdown_background();
    outcome
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("towpath", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(|tool| tool.describe()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = TOOLS.iter().find(|tool| tool.name() == request.name);
        let tool = tool.ok_or_else(|| ErrorData::invalid_params("there is no such tool", None))?;
        let _turn = self.turn.lock().await;
        let open = Arc::clone(&self.open);
        let answer = tokio::task::spawn_blocking(move || {
            tool.call(&*open, request.arguments.unwrap_or_default())
        });
        let result = answer
            .await
            .map_err(|_| ErrorData::internal_error("the call failed unexpectedly", None))?;
        Ok(result.into())
    }
}
