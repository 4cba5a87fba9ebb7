<WEBVIEW incremental="yes" name="Cinema" format="1" timezone="America/Sao_Paulo">
  <PRIMARY identifiers="Title,Cinema" name="Cartaz BH">
    <REFRESH policy="polling"><FREQUENCY calcavg="no" dayofweek="Thu" hour="9" minute="0"/></REFRESH>
    <FETCH agent="cartaz-bh"/>
    <EXTRACT extractor="cartaz-bh"/>
  </PRIMARY>
  <PRIMARY identifiers="Title,Cinema" name="Cartaz SP">
    <REFRESH policy="polling"><FREQUENCY calcavg="yes"/></REFRESH>
    <FETCH agent="cartaz-sp"/>
    <EXTRACT extractor="cartaz-sp"/>
  </PRIMARY>
  <UNION name="Showing">
    <DATASOURCE name="Cartaz BH"/>
    <DATASOURCE name="Cartaz SP"/>
  </UNION>
  <DEPENDENT master="Showing" name="Ficha">
    <REFRESH policy="triggering"/>
    <FETCH agent="fichas" usejoinattributes="yes"/>
    <EXTRACT extractor="fichas"/>
    <JOIN><ATTRIBUTE dependent="Title" master="Title"/></JOIN>
  </DEPENDENT>
</WEBVIEW>
