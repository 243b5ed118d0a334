"""What simulates without baking: Live, takes, Settle and Learn Limits."""
