"""`make gpu-check`. All that it imports must need only torch, transformers and what they bring."""
