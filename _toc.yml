format: jb-book
root: chapters/index
parts:
  - caption: Foundations
    chapters:
      - file: chapters/foundations/data
      - file: chapters/foundations/voice
      - file: chapters/foundations/elm
      - file: chapters/foundations/kelm
      - file: chapters/foundations/scfw
      - file: chapters/foundations/bat
  - caption: Ma 2014
    chapters:
      - file: chapters/ma2014/method
      - file: chapters/ma2014/results
      - file: chapters/ma2014/classifiers
      - file: chapters/ma2014/earlier_studies
      - file: chapters/ma2014/other_data
  - caption: Olivares 2020
    chapters:
      - file: chapters/olivares2020/method
      - file: chapters/olivares2020/results
      - file: chapters/olivares2020/search
      - file: chapters/olivares2020/istanbul
  - caption: A new speaker
    chapters:
      - file: chapters/beyond/ladder
      - file: chapters/beyond/controls
      - file: chapters/beyond/intervals
      - file: chapters/beyond/fair_scfw
      - file: chapters/beyond/ideas
      - file: chapters/beyond/oxford
      - file: chapters/beyond/istanbul
      - file: chapters/beyond/naranjo
      - file: chapters/beyond/advice
  - caption: Real voices
    chapters:
      - file: chapters/voices/measures
      - file: chapters/voices/iyer
      - file: chapters/voices/italian
      - file: chapters/voices/transfer
  - caption: Manual
    chapters:
      - file: chapters/manual/run
      - file: chapters/manual/own_method
      - file: chapters/manual/audit
      - file: chapters/manual/tables
      - file: chapters/manual/extract
      - file: chapters/manual/recordings
      - file: chapters/manual/api
      - file: chapters/manual/performance
      - file: chapters/manual/contributing
  - caption: Appendix
    chapters:
      - file: chapters/appendix/glossary
      - file: chapters/appendix/items
      - file: chapters/appendix/verdicts
      - file: chapters/appendix/assumptions
      - file: chapters/appendix/printed_numbers
      - file: chapters/appendix/reforms
      - file: chapters/appendix/versions
      - file: chapters/appendix/references
