"""The gate, on the real output of Helm and Kustomize."""
