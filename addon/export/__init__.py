"""Files for other programs: a baked scene as glTF, FBX, USD or Alembic, and its events."""
