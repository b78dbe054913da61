"""Images, sounds and clips to signatures. Nothing here is imported until media are used."""
