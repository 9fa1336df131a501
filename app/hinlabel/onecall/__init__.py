"""One-call endpoints: a network in the request, its results in the reply, and nothing stored."""
