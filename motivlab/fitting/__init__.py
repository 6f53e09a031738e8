"""Maximum-likelihood fits to choices and to response times, and how well they recover known parameters."""
