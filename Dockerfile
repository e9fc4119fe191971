FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/naturali \
    && /opt/naturali/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.12-slim
COPY --from=build /opt/naturali /opt/naturali
RUN useradd --uid 1000 --create-home naturali && install -d -o naturali -m 700 /data
# The embedding model is kept with the data, so that a new container does not download it again.
ENV PATH=/opt/naturali/bin:$PATH NATURALI_DATA_DIR=/data HF_HOME=/data/models NATURALI_HOST=0.0.0.0
USER naturali
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["naturali"]
CMD ["serve"]
