"""A stand-in for Google's and Microsoft's sign-in: consent, a code bound by PKCE, and who the person is."""

import base64
import hashlib
import secrets
import time
from urllib.parse import urlencode

import jwt

from tests.servers.http import Response, StandIn


class SignIn(StandIn):
    def __init__(self, email="sam@agency.example"):
        super().__init__()
        self.email, self.challenges = email, {}

    @property
    def environment(self):
        names = [
            f"SENDONCE_{issuer}_CLIENT_{part}"
            for issuer in ("GOOGLE", "MICROSOFT")
            for part in ("ID", "SECRET")
        ]
        return {
            **dict.fromkeys(names, "client"),
            "SENDONCE_SIGN_IN": "google,microsoft",
            "SENDONCE_GOOGLE_CONSENT_URL": f"{self.url}/authorize",
            "SENDONCE_GOOGLE_TOKEN_URL": f"{self.url}/token",
            "SENDONCE_MICROSOFT_CONSENT_URL": f"{self.url}/common/oauth2/v2.0/authorize",
            "SENDONCE_GRAPH_URL": self.url,
        }

    def handle(self, request):
        if request.path.endswith("/authorize"):
            code = secrets.token_hex()
            self.challenges[code] = request.query["code_challenge"]
            back = urlencode({"code": code, "state": request.query["state"]})
            return Response(302, b"", {"Location": f"{request.query['redirect_uri']}?{back}"})
        if request.path.endswith("/token"):
            return self._token(request.form())
        if request.path == "/v1.0/me" and request.headers["Authorization"] == "Bearer access":
            return Response(200, {"id": "42", "mail": self.email, "displayName": "Sam Sample"})
        return Response(404)

    def _token(self, form):
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        if self.challenges.pop(form["code"], None) != proof.decode().rstrip("="):
            return Response(400, {"error": "invalid_grant"})
        claims = {"iss": "https://accounts.google.com", "aud": "client", "exp": int(time.time()) + 600}
        person = {"sub": "42", "email": self.email, "email_verified": True, "name": "Sam Sample"}
        return Response(
            200, {"access_token": "access", "id_token": jwt.encode({**claims, **person}, "k" * 32)}
        )
