"""Confluence Cloud and Data Center, with the converter and the push dialect for their storage format."""
