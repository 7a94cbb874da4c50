"""A database server that lets no one in, and counts who tried."""

import socketserver
import threading
from contextlib import contextmanager


@contextmanager
def refusing_server():
    logins = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda _request, address, _server: logins.append(address)) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield (
                f"postgresql://etl@127.0.0.1:{server.server_address[1]}/dwh?sslmode=disable&gssencmode=disable",
                logins,
            )
        finally:
            server.shutdown()
            thread.join()
