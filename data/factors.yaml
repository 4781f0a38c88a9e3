# How the error grows as the face shrinks from 48 to 6 pixels wide. Needs no download.
#   facetex run 06 --grid data/factors.yaml -o data/work/factors
database: studio
factor: [4, 8, 16, 32]
