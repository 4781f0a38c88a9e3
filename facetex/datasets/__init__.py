"""The data sets: ICT, London, the studio and a user's folder; building and loading a database."""
