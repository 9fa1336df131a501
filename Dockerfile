FROM python:3.13-slim

ENV PATH=/opt/hinlabel/bin:$PATH \
    PIP_NO_CACHE_DIR=1 \
    HINLABEL_HOST=0.0.0.0 \
    HINLABEL_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/home/hinlabel/kernels

WORKDIR /src
COPY requirements.txt requirements-dev.txt ./
RUN python -m venv /opt/hinlabel && pip install --requirement requirements.txt
COPY . .
RUN pip install --constraint requirements-dev.txt ".[dask]" \
    && useradd --create-home --uid 10001 hinlabel \
    && install --directory --owner hinlabel /data

USER hinlabel
WORKDIR /data
# Checks the install, and leaves the compiled kernels in the image.
RUN hinlabel demo --links 1000

VOLUME /data
EXPOSE 8000
ENTRYPOINT ["hinlabel"]
CMD ["serve"]
