"""Everything that enters or leaves as a file: photos, landmarks, meshes and archives."""
