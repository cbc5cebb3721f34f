from pngen.cli import start

start()
