# The weight of agreement between patches, on three of the subjects that are kept for tuning.
#   facetex run 06 --grid data/alpha.yaml -o data/work/alpha
database: london
subject: ["001", "003", "005"]
factor: 16
alpha: [0, 0.02, 0.1, 0.5, 1]
