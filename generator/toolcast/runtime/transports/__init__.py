"""The ways in: stdio, Streamable HTTP and REST. They carry messages, and run no call themselves."""
