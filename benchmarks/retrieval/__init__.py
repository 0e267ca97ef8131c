"""The index beside ScaNN, FAISS and hnswlib."""
