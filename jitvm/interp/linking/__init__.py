"""The part of the kernel that reads class files: it lays out, translates and resolves."""
