"""The services on which a course hands its homework in and out."""
