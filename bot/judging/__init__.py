"""Gets each stored message its verdict: live, and again in hindsight."""
