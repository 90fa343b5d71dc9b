"""What generated code imports, if its spec has a database among its `upstreams`."""

from .backends.sql.declared import Parameter, SortKey, Sql, SqlDatabase, Statement

__all__ = ["Parameter", "SortKey", "Sql", "SqlDatabase", "Statement"]
