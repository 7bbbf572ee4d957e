"""Connects to a bucket."""

from typing import Any

from hypernorm.contract.durations import duration
from hypernorm.contract.source import S3Source
from hypernorm.errors import needs_extra
from hypernorm.sources.pulls import Pull

with needs_extra("s3", "A source in S3"):
    import s3fs


class _Bucket(s3fs.S3FileSystem):  # type: ignore[misc]
    def _walk(self, path: str, *args: Any, **options: Any) -> Any:
        """A folder that may not be read must not pass for an empty one."""
        return super()._walk(path, *args, **options | {"on_error": "raise"})


def connect_s3(source: S3Source, pull: Pull) -> Any:
    def filled(written: str | None) -> str | None:
        return written and pull.secrets.fill(written)

    seconds = duration(source.timeout).total_seconds()
    return _Bucket(
        anon=source.anonymous,
        key=filled(source.access_key),
        secret=filled(source.secret_key),
        endpoint_url=filled(source.endpoint),
        client_kwargs={"region_name": filled(source.region)},
        config_kwargs={"connect_timeout": seconds, "read_timeout": seconds},
        # A long-lived process must see new files, and new keys.
        use_listings_cache=False,
        skip_instance_cache=True,
    )
