"""Connects to an SFTP server whose host key is known."""

from typing import Any
from urllib.parse import unquote, urlsplit

from hypernorm.contract.durations import duration
from hypernorm.contract.source import SftpSource
from hypernorm.errors import needs_extra
from hypernorm.sources.files import SourceError
from hypernorm.sources.pulls import Pull

with needs_extra("sftp", "A source on an SFTP server"):
    import paramiko
    from fsspec.implementations.sftp import SFTPFileSystem


class _Connected(SFTPFileSystem):  # type: ignore[misc]
    """fsspec's own connection reads no known_hosts file, and trusts any key."""

    cachable = False

    def __init__(self, client: paramiko.SSHClient, seconds: float) -> None:
        self.client, self._seconds = client, seconds
        super().__init__("")

    def _connect(self) -> None:
        self.ftp = self.client.open_sftp()
        self.ftp.get_channel().settimeout(self._seconds)

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        """It is a path already. Read as a URL, it would end at a ? or a #."""
        return path.rstrip("/") or "/"

    def walk(self, path: str, *args: Any, **options: Any) -> Any:
        """A folder that may not be read must not pass for an empty one."""
        return super().walk(path, *args, **options | {"on_error": "raise"})


class _RefuseUnknown(paramiko.MissingHostKeyPolicy):  # type: ignore[misc]
    def __init__(self, known_hosts: str) -> None:
        self._known_hosts = known_hosts

    def missing_host_key(self, client: Any, hostname: str, key: Any) -> None:
        raise SourceError(
            f"The server's host key is not in {self._known_hosts}, so no password or key was sent. "
            f"Ask the vendor whether {key.fingerprint} is theirs. If it is, add this line to that "
            f"file: {hostname} {key.get_name()} {key.get_base64()}"
        )


def connect_sftp(source: SftpSource, pull: Pull, server: str) -> Any:
    address, seconds = urlsplit(server), duration(source.timeout).total_seconds()
    password = pull.secrets.fill(source.password or "") or unquote(address.password or "") or None
    key = None
    if source.private_key:
        passphrase = pull.secrets.fill(source.passphrase or "").encode() or None
        key = paramiko.PKey.from_path(pull.path(source.private_key), passphrase)
    client = paramiko.SSHClient()
    if (known_hosts := pull.path(source.known_hosts)).exists():
        client.load_system_host_keys(str(known_hosts))
    client.set_missing_host_key_policy(_RefuseUnknown(source.known_hosts))
    uses_own_keys = not (password or key)
    try:
        client.connect(
            address.hostname,
            address.port or 22,
            unquote(address.username or "") or None,
            password,
            key,
            allow_agent=uses_own_keys,
            look_for_keys=uses_own_keys,
            timeout=seconds,
            banner_timeout=seconds,
            auth_timeout=seconds,
            channel_timeout=seconds,
        )
        return _Connected(client, seconds)
    except BaseException as error:
        client.close()
        if isinstance(error, paramiko.BadHostKeyException):
            raise SourceError(
                f"The server's host key, {error.key.fingerprint}, is not the one in "
                f"{source.known_hosts}, so no password or key was sent. Someone may be posing as "
                "the server. Replace the line only if the vendor confirms the new key."
            ) from None
        raise
