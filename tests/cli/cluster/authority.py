"""A certificate authority: the operator's own, and the stand-in for cert-manager."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_USAGES = {"server auth": ExtendedKeyUsageOID.SERVER_AUTH, "client auth": ExtendedKeyUsageOID.CLIENT_AUTH}
_SIGNS = x509.KeyUsage(*[False] * 5, key_cert_sign=True, crl_sign=True, encipher_only=False, decipher_only=False)


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


def key_pem(key):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    return key.private_bytes(*form).decode()


class Authority:
    def __init__(self):
        self.key = new_key()
        self.certificate = self._sign("authority", self.key, x509.BasicConstraints(ca=True, path_length=0), _SIGNS)

    def issue(self, names, usages=("server auth",)):
        """The files of a TLS Secret."""
        key = new_key()
        names = [x509.IPAddress(ipaddress.ip_address(n)) if n[0].isdigit() else x509.DNSName(n) for n in names]
        purposes = x509.ExtendedKeyUsage([_USAGES[usage] for usage in usages if usage in _USAGES])
        certificate = self._sign("service", key, x509.SubjectAlternativeName(names), purposes)
        return {"tls.crt": certificate, "tls.key": key_pem(key), "ca.crt": self.certificate}

    def _sign(self, subject, key, *extensions):
        subject, issuer = (x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, n)]) for n in (subject, "authority"))
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        named = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key())
        for extension in (*extensions, named, signer):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(self.key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder
