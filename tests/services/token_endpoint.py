"""An OAuth server on loopback that grants short-lived tokens for one client's credentials."""

import json
import ssl
import time
from base64 import b64decode, urlsafe_b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, unquote_plus

LIFE_SECONDS = 3


def encoded(claims):
    return urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")


class TokenEndpoint(ThreadingHTTPServer):
    """Its tokens are unsigned, as Kafka's built-in validator wants. That checks their expiry."""

    def __init__(self, client, secret, pem):
        super().__init__(("127.0.0.1", 0), _Handler)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pem)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url, self.login = f"https://127.0.0.1:{self.server_port}/token", [client, secret]
        self.granted, self.is_down = [], False

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, login, form):
        if self.is_down:
            return 503, "Down"
        if login != self.login or form["grant_type"] != "client_credentials":
            return 401, {"error": "invalid_client", "error_description": f"Not {login}"}
        claims = {"sub": login[0], "scope": form.get("scope"), "exp": time.time() + LIFE_SECONDS}
        self.granted.append(token := f"{encoded({'alg': 'none'})}.{encoded(claims)}.")
        return 200, {"access_token": token, "token_type": "Bearer", "expires_in": LIFE_SECONDS}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        login = b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode().split(":")
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        status, body = self.server.answer([*map(unquote_plus, login)], form)
        self.send_response(status)
        self.send_header("Content-Length", str(len(text := json.dumps(body).encode())))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass
