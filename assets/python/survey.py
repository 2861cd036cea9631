"""Prints, as JSON, Python's version and the useful libraries at hand, importing none of them."""

import json
import sys
from importlib.util import find_spec

LIBRARIES = """
    numpy pandas polars pyarrow duckdb scipy sympy mpmath statsmodels sklearn networkx numba
    ortools pulp z3 torch matplotlib PIL cv2 skimage pytesseract openpyxl xlrd odf docx pptx
    pypdf PyPDF2 pdfplumber pdfminer fitz bs4 lxml yaml rdflib dateutil pytz regex nltk spacy
    Bio rdkit astropy pint shapely geopandas geopy chess pydub soundfile librosa mutagen
""".split()

# A sandbox whose code cannot write in the workspace is of no use.
open("trial", "w").close()

print(
    json.dumps(
        {
            "version": "%d.%d" % sys.version_info[:2],
            "libraries": [name for name in LIBRARIES if find_spec(name)],
        }
    )
)
