"""Where text comes from: files, archives, tables and texts in memory."""
