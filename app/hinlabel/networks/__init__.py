"""Networks: their objects, links and labels, and how those are written, read and handed to the core."""
