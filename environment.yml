# From the root of the checkout: micromamba create -f environment.yml (or conda env create)
name: facetex
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - anywidget>=0.9
  - filelock>=3.16
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jupyterlab>=4.4
  - lazy_loader>=0.4
  - loky>=3.5
  - matplotlib-base>=3.9
  - numba>=0.63
  - numpy>=2.3
  - papermill>=2.6
  - pillow>=11.3
  - platformdirs>=4.3
  - pooch>=1.8
  - pythreejs>=2.4.2
  - pyyaml>=6.0
  - scikit-image>=0.26
  - scipy>=1.16
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - trimesh>=4.6
  - pip
  - pip:
      # conda-forge's OpenCV 5.0 cannot run the landmark network
      - opencv-python>=5.1
      - -e .
