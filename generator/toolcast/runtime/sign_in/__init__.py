"""Checking the JWTs of an identity provider. Only a server that accepts them imports this."""
