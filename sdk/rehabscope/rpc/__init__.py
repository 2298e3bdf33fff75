"""gRPC, written once for all four services: the serving shell, streams, errors and the remote clients."""
