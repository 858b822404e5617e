"""The rig: real PostgreSQL, ext4 and page cache on disks of known behaviour."""
