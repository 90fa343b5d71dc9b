"""The transports: stdio, Streamable HTTP and REST. They carry messages to the dispatcher."""
