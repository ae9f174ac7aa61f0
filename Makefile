PYTHON ?= python3
# Intel Macs need TORCH="torch==2.2.2 numpy==1.26.4 pyjpegls==1.4.0".
TORCH ?= torch==2.13.0
DATA ?= ../shared/data

BIN := .venv/bin
DEMO := build/demo
BRAINS := ManifoldVAE/Resources/Samples
MANIFESTS := pyproject.toml Common/latent_common/requirements.txt
RUN := PYTHONPATH=Testing $(BIN)/python -m

.PHONY: demo test lint validate bench models screenshots

demo: .venv/.installed
	$(BIN)/mammo-risk score MammoRisk/Resources/Samples --overlays --out $(DEMO)/mammograms
	@echo "Overlays: $(DEMO)/mammograms/overlays"
	$(BIN)/manifold-vae grid --out $(DEMO)/brains/grid.png
	$(BIN)/manifold-vae map $(BRAINS) --table $(BRAINS)/generated-brains.csv --color "axis 1" \
		--out $(DEMO)/brains

test: .venv/.extra-test
	@sh Testing/system-libraries.sh
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: .venv/.extra-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Hours on a CPU. Finished density models are kept in build/density.
validate: .venv/.extra-validation
	$(RUN) validation.poster $(DATA)
	$(RUN) validation.noise $(DATA)
	$(RUN) validation.clinic $(DATA)
	$(RUN) validation.brains $(DATA)
	$(RUN) validation.alignment $(DATA)
	$(RUN) validation.unlike_scans $(DATA)

# About half an hour, on a machine that does nothing else.
bench: .venv/.extra-test .venv/.extra-validation .venv/.extra-bench
	$(RUN) benchmarks $(DATA)
	$(RUN) benchmarks.mammo_panel
	$(RUN) benchmarks.brain_panel $(DATA)
	$(RUN) benchmarks.growth $(DATA)

models: .venv/.extra-validation
	$(RUN) validation.density $(DATA) --variants default --bundle
	$(RUN) validation.texture $(DATA) --variants default --bundle
	$(RUN) validation.template $(DATA)
	$(RUN) validation.brain_models $(DATA)
	$(RUN) validation.samples

screenshots: .venv/.extra-test
	$(RUN) screenshots

.venv/.installed: $(MANIFESTS)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(TORCH)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.extra-%: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
