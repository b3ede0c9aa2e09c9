# The demo's whole DAG, with less to decode: a barely trained model writes until it is stopped.
extends: demo
corpora:
  village_dev: {generated: {lines: 20}}
  village_test: {generated: {lines: 30}}
  harbour_dev: {generated: {lines: 20}}
  harbour_test: {generated: {lines: 30}}
translator: {training: {validations: 2}}
