from tests.servers.postgres import postgres, postgres_server  # noqa: F401
