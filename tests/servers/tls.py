"""A certificate authority for the loopback servers. Set SSL_CERT_FILE to `ca_file()` to trust it."""

import ssl
import tempfile
from functools import cache
from pathlib import Path

import trustme


@cache
def _authority():
    return trustme.CA(), tempfile.TemporaryDirectory(prefix="sendonce-ca-")


@cache
def ca_file():
    authority, directory = _authority()
    path = Path(directory.name, "ca.pem")
    authority.cert_pem.write_to_path(path)
    return str(path)


@cache
def certificate_file(name="127.0.0.1"):
    """The private key and the certificate, in one file."""
    authority, directory = _authority()
    path = Path(directory.name, f"{name}.pem")
    authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(path)
    return str(path)


def server_context(name="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate_file(name))
    return context
