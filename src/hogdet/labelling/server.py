"""The local web server: the page's files, and its requests to `Api`."""

import json
import mimetypes
import secrets
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from hogdet.core.errors import HogdetError
from hogdet.labelling.api import Api
from hogdet.labelling.guard import Guard, token_for
from hogdet.labelling.project import Project

HOST = "127.0.0.1"
USUAL_PORT = 8464
"""Tried first, so that an open tab finds a server that was started again."""


class Server(uvicorn.Server):
    """Listens from the moment that it is made, and answers during `serve_project`."""

    def __init__(self, project: Project, port: int | None = None) -> None:
        token, ticket = token_for(project.workspace.folder), secrets.token_hex(16)
        app = Guard(_app(project), token, ticket)
        super().__init__(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none"))
        try:
            self._project, self._socket = project, _listen(port)
        except HogdetError:
            project.close()
            raise
        start = f"http://{HOST}:{self._socket.getsockname()[1]}/?token="
        self.address, self.single_use_address = start + token, start + ticket

    def serve_project(self) -> None:
        """Until Ctrl-C, or until `should_exit` is set."""
        self._project.start()
        try:
            self.run([self._socket])
        finally:
            self._project.close()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._project.stop()  # Or a request that is training would be waited for.
        await super().shutdown(sockets)


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, USUAL_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        raise HogdetError(
            f"cannot listen on port {port}, which may be in use; choose another"
        ) from error


def _app(project: Project) -> Starlette:
    # On Windows the registry may say otherwise, and browsers then refuse the modules.
    mimetypes.add_type("text/javascript", ".js")
    api = Api(project)
    run = secrets.token_urlsafe(8)  # So that a tab from an earlier server asks for everything anew.

    async def start(request: Request) -> Response:
        return _json({"run": run, "folder": str(project.workspace.folder)})

    async def call(request: Request) -> Response:
        name = request.path_params["name"]
        if request.path_params["run"] != run:
            return _json({"error": "the server was started again"}, 410)
        if name.startswith("_") or not hasattr(api, name):
            return _json({"error": "there is no such request"}, 404)
        try:
            answer = await run_in_threadpool(getattr(api, name), **await request.json())
        except (HogdetError, OSError) as error:  # It may work later, so the page keeps a change.
            return _json({"error": str(error)}, 409)
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            return _json({"error": str(error)}, 400)
        if isinstance(answer, dict):
            return _json(answer)
        file_name, file = answer
        kind = mimetypes.guess_type(file_name)[0] or "application/octet-stream"
        return StreamingResponse(_pieces(file), 200, {"X-File-Name": quote(file_name)}, kind)

    routes = [
        Route("/api/start", start),
        Route("/api/{run}/{name}", call, methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True)),
    ]
    return Starlette(routes=routes)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(1 << 22):
            yield piece


def _json(content: object, status: int = 200) -> Response:
    """In ASCII, since a file's name need not be valid Unicode."""
    return Response(json.dumps(content), status, media_type="application/json")
