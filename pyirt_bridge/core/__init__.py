"""What every other part shares: errors, option checks, results and their storage."""
