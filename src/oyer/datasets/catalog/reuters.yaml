name: reuters
credit: Reuters-21578, Distribution 1.0 (Reuters Ltd. and Carnegie Group; David D. Lewis), with the ModApte split.
licence: For research only.
reader: reuters
id: example_id
target: topics
task: multilabel
classes: [acq, corn, crude, earn, grain, interest, money-fx, ship, trade, wheat]
columns:
  title: text
  body: text
metric: f1_micro
default_feature_sets: [bow, tfidf]
url: https://raw.githubusercontent.com/erimerkin/reuters21578-naive-bayes/37e58c6555c892e3c319e1ea6d78b915528ee885/reuters21578/
files:
  - {path: reut2-000.sgm, checksum: "sha256:9ff9bb40624ef992a03f62aace12e697dca1087abfd9b4d06aa787a6ad3e0687"}
  - {path: reut2-001.sgm, checksum: "sha256:1528e7e82d110d88d0234eb9619eadb7f9fd805711971df05975b92277dfdf4d"}
  - {path: reut2-002.sgm, checksum: "sha256:99f18068d0518952987dedd78c622e5c2a584e357d264d3754696c815f3e6628"}
  - {path: reut2-003.sgm, checksum: "sha256:78a3a8d7e04bc9d42c4614d5d5c60a4293dbe3f708df6fb5a71d9ef31f4b3fa3"}
  - {path: reut2-004.sgm, checksum: "sha256:726342c19a65873330b412378cd6a3f0d512035f5223146ddd60930c62eb6ff0"}
  - {path: reut2-005.sgm, checksum: "sha256:d09de619b6dd2d047d5124681f6df90550abaf592020d1c1ce338ae9b91522e7"}
  - {path: reut2-006.sgm, checksum: "sha256:b5535c0d66b01f4976f84621a4a795afbc00d2c4bd0a1b7ae426df6630fb361d"}
  - {path: reut2-007.sgm, checksum: "sha256:aa706007ec84a03537a3921ca976d60e11b3f99e4b9e9b2d5c81dd384d2c2062"}
  - {path: reut2-008.sgm, checksum: "sha256:a3994583694a00b7c744097c1d7eabfcf90f2e6650cc21663e46828035a336cb"}
  - {path: reut2-009.sgm, checksum: "sha256:29995f606dd1a9bdf907eacc9d879846c716860d9d9141676979474aaea39c7d"}
  - {path: reut2-010.sgm, checksum: "sha256:996df6008089bd09fa5b28a4d2eb0ee5f7b9d4601cde566fed3926ac82960fa3"}
  - {path: reut2-011.sgm, checksum: "sha256:d3a2782015247d9c2bffb8926267827fdd449c70d619435ef01a25a1c56a53ca"}
  - {path: reut2-012.sgm, checksum: "sha256:da31035d483851f2aebce5b66d779e5e2c0ac9dcfe098596c6d544e81c5604ab"}
  - {path: reut2-013.sgm, checksum: "sha256:8f7700bc0455fac3fcc12377ced4807b7df8aba1f21ecad059b9cc2b1cf0b8be"}
  - {path: reut2-014.sgm, checksum: "sha256:ef936bd3e0f36cf722afa9a6957563549775af32e9e28b4f539c8737ceda83ab"}
  - {path: reut2-015.sgm, checksum: "sha256:6d3bcec73eff871b8a5403588af814c4e50a0de6bc25707480522ab836f74026"}
  - {path: reut2-016.sgm, checksum: "sha256:be2f03a185fff70131f3b4fdbd6229b7ee2be077eba9691eaa597c8cfbda8812"}
  - {path: reut2-017.sgm, checksum: "sha256:f370e610b4b1342e41a98e0c426a08541044bd1d7e539674f32372a6060b73b5"}
  - {path: reut2-018.sgm, checksum: "sha256:a5f971bf25448e915781962309e669359a35fbcaf3017a806eca0590897f209a"}
  - {path: reut2-019.sgm, checksum: "sha256:d3b07097fba2633d130b4914aceba671645985248943ce9e39c289315339dffb"}
  - {path: reut2-020.sgm, checksum: "sha256:f6ad1b724125c202566c63b35ea0b5ee23881f8b7ed47a32829d5af05d8e860d"}
  - {path: reut2-021.sgm, checksum: "sha256:3f5196d32869723c9042aa5756805b4e90360f1f45ea17f4594fa0e2b3630b18"}
