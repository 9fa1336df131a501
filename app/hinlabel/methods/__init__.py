"""The methods as the service offers them: options with names in, tables out. The mathematics is in the core."""
