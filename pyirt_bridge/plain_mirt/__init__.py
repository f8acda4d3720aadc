"""`pb.mirt`: every function that mirt exports, by its own names."""
